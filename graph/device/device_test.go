package device_test

import (
	"fmt"

	"github.com/harmonium/harmonium/graph/device"
)

func ExampleOpen() {
	b, err := device.Open("cpu", 3)
	fmt.Println(b.Slots(), err)
	_, err = device.Open("gpu", 0)
	fmt.Println(err)
	_, err = device.Open("auto", -1)
	fmt.Println(err)
	// Output:
	// 3 <nil>
	// unknown device "gpu": choose auto, cpu, cuda or reference
	// threads is -1: give 1 to 1024, or 0 for every core
}
