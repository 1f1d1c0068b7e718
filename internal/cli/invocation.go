package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"
	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/graph/device"
	"github.com/harmonium/harmonium/models"
)

// invocation is a command with its flags.
type invocation struct {
	*cli.Context
	fromFile map[string]bool // the flags that a config file set
	// withdrawn flags only repeat a default of the run that is resumed, and count as not given.
	withdrawn map[string]bool

	// Of a command that writes a run folder. resumed is nil for a new run.
	start, resumed *start
	held           *flock.Flock
}

func (in *invocation) IsSet(name string) bool { return in.Context.IsSet(name) && !in.withdrawn[name] }

// maxConfigBytes stops a data file that is given as a config file.
const maxConfigBytes = 1 << 24

func readConfig(path string) (map[string]any, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxConfigBytes {
		return nil, fmt.Errorf("%s is too large to be a config file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var values map[string]any
	err = toml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).Decode(&values)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		return nil, fmt.Errorf(`%s, line %d, column %d: %w: write lines such as epochs = 10 or model = "rbm"`, path, line, column, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

func (in *invocation) applyConfigFile() error {
	if !in.IsSet("config") {
		return nil
	}
	path := in.String("config")
	values, err := readConfig(path)
	if err != nil {
		return err
	}
	return in.apply(path, values)
}

// apply sets the flags that are not set yet from a config file's values.
func (in *invocation) apply(path string, values map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		flag, err := findFlag(in.Command, key)
		if err != nil {
			return fmt.Errorf("%s: unknown key %q: %w", path, key, err)
		}
		if in.IsSet(key) {
			continue
		}
		items := []any{values[key]}
		if list, ok := values[key].([]any); ok && key == "hidden" {
			items[0] = strings.Join(strings.Fields(strings.Trim(fmt.Sprint(list), "[]")), ",")
		} else if ok {
			if _, repeats := flag.(*cli.StringSliceFlag); !repeats {
				return fmt.Errorf("%s: %s takes one value, not a list", path, key)
			}
			items = list
		}
		for _, item := range items {
			text := fmt.Sprint(item)
			if f, ok := item.(float64); ok { // so that 1e6 can be a whole number
				text = strconv.FormatFloat(f, 'f', -1, 64)
			}
			if in.Set(key, text) != nil {
				return fmt.Errorf("%s: %s cannot be %q (see harmonium %s --help)", path, key, text, in.Command.Name)
			}
		}
		in.fromFile[key] = true
	}
	return nil
}

// override stores each flag that was given in the field of its name.
func (in *invocation) override(fields map[string]any) {
	for name, field := range fields {
		if !in.IsSet(name) {
			continue
		}
		switch field := field.(type) {
		case *int:
			*field = in.Int(name)
		case *float64:
			*field = in.Float64(name)
		case *bool:
			*field = in.Bool(name)
		case *string:
			*field = in.String(name)
		}
	}
}

// positive refuses counts below 1, which the library would take for its defaults.
func (in *invocation) positive(names ...string) error {
	for _, name := range names {
		if in.IsSet(name) && in.Int(name) < 1 {
			return usagef("--%s is %d: give at least 1", name, in.Int(name))
		}
	}
	return nil
}

func (in *invocation) seed() uint64 { return uint64(in.Int64("seed")) }

// kind also takes the papers' spellings, such as iRBM.
func (in *invocation) kind() models.Kind { return models.Kind(strings.ToLower(in.String("model"))) }

func (in *invocation) backend() (graph.Backend, error) {
	b, err := device.Open(in.String("device"), in.Int("threads"))
	if errors.Is(err, cuda.ErrUnavailable) {
		return nil, err
	}
	return b, usage(err)
}

// source returns what the data flags say.
func (in *invocation) source() data.Source {
	s := data.Source{
		Data: in.String("data"), Valid: in.String("valid"), Test: in.String("test"),
		Types: in.StringSlice("type"), ID: in.String("id"), FullScale: in.Float64("full-scale"), Label: in.String("label"),
		Ignore: in.StringSlice("ignore"), Seed: in.seed(), Stdin: in.App.Reader,
	}
	if in.IsSet("binarize") {
		s.Binarize = new(in.Float64("binarize"))
	}
	return s
}

// load reads the data, and says what it found.
func (in *invocation) load(source data.Source) (*data.Set, error) {
	if source.Data == "" {
		return nil, usagef("%s needs data: give --data FILE, or try --data mnist-sample", in.Command.Name)
	}
	set, err := data.Load(in.Context.Context, source)
	if err != nil {
		return nil, err
	}
	// Or the collector would let the heap grow to twice its size while loading.
	const manyCells = 1 << 28
	if set.Train.Rows()*set.Train.Columns() > manyCells {
		runtime.GC()
	}
	for _, note := range set.Notes {
		in.note("%s", note)
	}
	return set, nil
}

// note tells the user something on standard error.
func (in *invocation) note(format string, args ...any) {
	fmt.Fprintf(in.App.ErrWriter, format+"\n", args...)
}

// print writes the result: as JSON if that was asked for, and otherwise as text.
func (in *invocation) print(result any, text string) error {
	if !in.Bool("json") {
		_, err := fmt.Fprint(in.App.Writer, text)
		return err
	}
	return writeJSON(in.App.Writer, result)
}

func writeJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
