package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/models/tune"
)

// overrules tells whether flag a is on the command line and b only in the config file.
func (in *invocation) overrules(a, b string) bool {
	return in.IsSet(a) && !in.fromFile[a] && in.fromFile[b]
}

// applyRanges drops the ranges of the flags that were given, and adds those of --range.
func (r *run) applyRanges(ranges map[string]tune.Range) error {
	maps.DeleteFunc(ranges, func(name string, _ tune.Range) bool { return r.IsSet(name) })
	for _, text := range r.StringSlice("range") {
		name, given, ok := parseRange(text)
		switch {
		case !ok:
			return fmt.Errorf("--range %q is not NAME=LOW:HIGH, as in lr=0.001:0.1, or a list of words, as in rule=pcd:pt", text)
		case !r.IsSet(name) || r.overrules("range", name):
			ranges[name] = given
		case !r.overrules(name, "range"):
			return fmt.Errorf("%s has both a value and a range: give one of them", name)
		}
	}
	return nil
}

func parseRange(text string) (name string, r tune.Range, ok bool) {
	name, values, _ := strings.Cut(text, "=")
	from, to, ok := strings.Cut(values, ":")
	low, badLow := strconv.ParseFloat(from, 64)
	high, badHigh := strconv.ParseFloat(to, 64)
	if badLow != nil || badHigh != nil {
		return name, tune.Range{Choices: strings.Split(values, ":")}, ok
	}
	return name, tune.Range{Low: low, High: high}, ok
}

// formatRanges writes ranges as --range takes them, to so many digits, or exactly if that is −1.
func formatRanges(ranges map[string]tune.Range, digits int) []string {
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', digits, 64) }
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		values := ranges[name].Choices
		if values == nil {
			values = []string{number(ranges[name].Low), number(ranges[name].High)}
		}
		texts = append(texts, name+"="+strings.Join(values, ":"))
	}
	return texts
}
