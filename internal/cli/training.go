package cli

import (
	"strings"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// overrideTraining applies the training flags to c, which is for so many rows.
func (in *invocation) overrideTraining(c *train.Config, rows int) error {
	if c.Model == models.DBN && in.IsSet("layer") {
		c.Layer = models.Kind(strings.ToLower(in.String("layer")))
	}
	if err := in.overrideHidden(c); err != nil {
		return err
	}
	settings := c.Settings()
	delete(settings, "hidden")
	delete(settings, "layer")
	for _, name := range []string{"max-hidden", "beta", "growth", "permute", "layers", "fine-epochs", "fine-lr", "dropout"} {
		if in.IsSet(name) && settings[name] == nil {
			in.note("--%s does not apply to this %s", name, c.Model)
		}
	}
	if in.override(settings); !in.IsSet("lr") {
		c.Rate = c.UsualRate()
	}
	if !in.IsSet("k") && c.Rule == train.PT {
		c.K = 1
	}
	if c.Rule == train.CD && c.Batch >= rows {
		c.Floor, c.Ceiling = train.FullBatchFloor, train.FullBatchCeiling
		in.override(map[string]any{"floor": &c.Floor, "ceiling": &c.Ceiling})
	}
	c.Seed = in.seed()
	return nil
}

func (in *invocation) overrideHidden(c *train.Config) error {
	if !in.IsSet("hidden") {
		return nil
	}
	sizes, err := train.ParseSizes(in.String("hidden"))
	switch {
	case err != nil:
		return usage(err)
	case len(sizes) > 1 && c.Model != models.DBN:
		return usagef("--hidden lists %d layers: add --model dbn, or give one number", len(sizes))
	case len(sizes) > 1:
		c.Sizes = sizes
	case c.Unit() != models.IRBM:
		c.Hidden = sizes[0]
	case in.IsSet("max-hidden"):
		in.note("--hidden does not apply to an iRBM with --max-hidden")
	default:
		in.note("an iRBM finds its own size, so --hidden is taken as --max-hidden")
		c.MaxHidden = sizes[0]
	}
	if c.Model == models.DBN && c.Sizes == nil && !in.IsSet("layers") {
		c.Layers = 1
	}
	return nil
}

// inEffect returns the settings that make a difference to this training.
func (r *run) inEffect(c train.Config) map[string]any {
	settings := c.Settings()
	for name, matters := range map[string]bool{
		"up": c.Optimizer == optim.Adaptive, "down": c.Optimizer == optim.Adaptive, "floor": c.Optimizer == optim.Adaptive,
		"ceiling": c.Optimizer == optim.Adaptive, "temperatures": c.Rule == train.PT,
		"fine-epochs": r.set.Classify, "fine-lr": c.Classifies(r.set), "dropout": c.Classifies(r.set),
	} {
		if !matters {
			delete(settings, name)
		}
	}
	return settings
}
