package data_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/harmonium/harmonium/data"
)

func Example() {
	ctx := context.Background()
	train, err := data.Load(ctx, data.Source{
		Data: "-", Stdin: strings.NewReader("id;fever;cough\nann;yes;no\nbob;yes;yes\n"),
		Ignore: []string{"id"}, Valid: "none",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(train.Schema.Names, train.Train.Ones())

	// The schema finds the same columns in later data.
	later, err := data.Load(ctx, data.Source{
		Data: "-", Stdin: strings.NewReader("Cough,Fever\n1,0\n"),
		Schema: &train.Schema, Whole: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := data.Write(os.Stdout, "-", later.Train, later.Schema); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [fever cough] [2 1]
	// fever,cough
	// no,yes
}
