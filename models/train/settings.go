package train

import "github.com/harmonium/harmonium/models"

// Settings points to the fields of c that its model uses, under the names that flags, config files,
// search ranges and errors give them. Each is an *int, a *float64, a *bool, a *string or a *[Sizes].
func (c *Config) Settings() map[string]any {
	s := map[string]any{
		"rule": &c.Rule, "k": &c.K, "batch": &c.Batch, "epochs": &c.Epochs, "eval-every": &c.EvalEvery,
		"optimizer": &c.Optimizer, "lr": &c.Rate, "schedule": &c.Schedule, "momentum": &c.Momentum,
		"up": &c.Up, "down": &c.Down, "floor": &c.Floor, "ceiling": &c.Ceiling, "l1": &c.L1, "l2": &c.L2, "center": &c.Center, "average": &c.Average, "temperatures": &c.Temperatures,
	}
	if c.Unit() == models.IRBM {
		s["max-hidden"], s["growth"] = &c.MaxHidden, &c.Growth
	} else {
		s["hidden"] = &c.Hidden
	}
	if c.Unit() != models.RBM {
		s["beta"], s["permute"] = &c.Beta, &c.Permute
	}
	if c.Model != models.DBN {
		return s
	}
	s["layer"], s["layers"], s["fine-epochs"], s["fine-lr"], s["dropout"] = (*string)(&c.Layer), &c.Layers, &c.FineEpochs, &c.FineRate, &c.Dropout
	if c.Sizes != nil {
		s["hidden"] = &c.Sizes
		delete(s, "layers")
		delete(s, "max-hidden")
	}
	return s
}
