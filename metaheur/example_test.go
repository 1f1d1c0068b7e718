package metaheur_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/harmonium/harmonium/metaheur"
)

func Example() {
	space := metaheur.Space{
		{Name: "rate", Low: 1e-4, High: 1, Log: true},
		{Name: "layers", Low: 1, High: 10, Integer: true},
	}
	method, err := metaheur.New("pso", metaheur.Options{Dimensions: len(space), Agents: 5, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	loss := func(_ context.Context, _ int, p metaheur.Params) (float64, error) {
		return math.Hypot(math.Log(p["rate"]/0.03), p["layers"]-4), nil
	}
	search := metaheur.Search{Space: space, Method: method, Trials: 105, Parallel: 4}
	result, err := search.Run(context.Background(), loss)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rate %.2f with %g layers\n", result.Best.Params["rate"], result.Best.Params["layers"])
	// Output: rate 0.03 with 4 layers
}
