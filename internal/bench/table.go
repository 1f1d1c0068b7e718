package main

import (
	"fmt"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// work is one row of the table. The peers get it as JSON.
type work struct {
	Name, Job                          string
	Model                              models.Kind
	Rule, Optimizer                    string
	K, Visible, Hidden, Batch, Threads int
	// Ones is the share of ones in made-up rows, or 0 for the digits. Real rows are normal.
	Ones       float64
	Real, AVX2 bool
	Device     string
	File       string // for the peers to read

	command, defaults bool // through the command line; with centring, L1 and averaging, which the peers lack
}

// table changes one thing at a time from PCD-1 with plain SGD at 784×500, where the lead is smallest.
func (b bench) table() (table []work) {
	add := func(name string, changes ...func(*work)) {
		w := work{Name: name, Job: "train", Model: models.RBM, Rule: train.PCD, Optimizer: optim.SGD, K: 1, Visible: 784, Hidden: 500, Batch: 64, Threads: 2}
		for _, change := range changes {
			change(&w)
		}
		table = append(table, w)
	}
	ten := func(w *work) { w.K = 10 }
	model := func(kind models.Kind) func(*work) { return func(w *work) { w.Model = kind } }
	job := func(name string, rows int) func(*work) { return func(w *work) { w.Job, w.Batch = name, rows } }
	alone, narrow, command := func(w *work) { w.Threads = 1 }, func(w *work) { w.AVX2 = true }, func(w *work) { w.command = true }

	add("RBM, PCD-10", ten)
	add("oRBM, PCD-10", ten, model(models.ORBM))
	add("iRBM, PCD-10", ten, model(models.IRBM))
	add("RBM, PCD-1")
	add("oRBM, PCD-1", model(models.ORBM))
	add("RBM, AIS", job("ais", b.chains))
	add("oRBM, AIS", job("ais", b.chains), model(models.ORBM))
	add("CD-1", func(w *work) { w.Rule = train.CD })
	add("CD-10", ten, func(w *work) { w.Rule = train.CD })
	add("PCD-10, default training", ten, func(w *work) { w.defaults = true })
	for _, name := range []string{optim.Adagrad, optim.Adam, optim.Adaptive} {
		add("PCD-1, "+name, func(w *work) { w.Optimizer = name })
	}
	for _, shape := range [][2]int{{16, 20}, {113, 67}, {2501, 333}, {4096, 4096}} {
		add(fmt.Sprintf("PCD-1, %d×%d", shape[0], shape[1]), func(w *work) { w.Visible, w.Hidden, w.Ones = shape[0], shape[1], 0.13 })
	}
	for _, batch := range []int{1, 3, 10, 256, 2000} {
		add(fmt.Sprint("PCD-1, batch ", batch), job("train", batch))
	}
	for _, ones := range []float64{0.01, 0.13, 0.5} {
		add(fmt.Sprintf("PCD-1, %g%% ones", 100*ones), func(w *work) { w.Ones = ones })
	}
	add("PCD-1, real columns", func(w *work) { w.Real = true })
	add("Sampling", job("sample", b.chains))
	add("Imputing", job("impute", b.chains))
	add("Transforming", job("transform", 1000))
	add("Fine-tuning", job("fine-tune", 64), func(w *work) { w.Real = true })
	add("A search", job("search", 64), func(w *work) { w.K = 3 })
	add("Command train, PCD-1", command)
	add("Command transform", job("transform-file", 1000), command)
	add("Reading text", job("read", 1000))
	add("One thread, PCD-10", ten, alone)
	add("One thread, PCD-1", alone)
	add("One thread, AIS", job("ais", b.chains), alone)
	add("One thread, a search", job("search", 64), func(w *work) { w.K = 3 }, alone)
	add("AVX2, PCD-10", ten, narrow)
	add("AVX2, PCD-1", narrow)
	add("AVX2, AIS", job("ais", b.chains), narrow)
	add("AVX2, PCD-1, real columns", func(w *work) { w.Real = true }, narrow)
	return table
}
