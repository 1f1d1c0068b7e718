package cli

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// start is how a run was begun. Resuming gives the command the same flags again, since what it does can
// depend on which were given, and the journals then lead it to where it was.
type start struct {
	Command  string
	Flags    map[string][]string
	FromFile map[string]bool
	// Settings is what the flags came to, and the checksum that of the data.
	Settings         map[string]string
	Device, Checksum string
	Search           string // the name of its jobs on a server
	OwnSecret        bool   // the run makes the secret in its folder, and removes it at the end
	Finished         bool
}

// isIncidental tells the flags that have no bearing on a run's result.
func isIncidental(flag string) bool {
	return slices.Contains([]string{"out", "force", "resume", "json", "config", "threads", "listen", "nats", "token-file", "plaintext", "help"}, flag)
}

// budgetFlags can extend a run. The iterations of an experiment belong to each of its searches, and cannot.
func (in *invocation) budgetFlags() []string {
	return map[string][]string{"tune": {"trials", "iterations"}, "reproduce": {"runs"}}[in.Command.Name]
}

// mayDiffer tells the values that resuming need not repeat. A file may have moved, as its checksum decides.
func (in *invocation) mayDiffer(flag, value string) bool {
	return flag == "device" || slices.Contains(in.budgetFlags(), flag) || flag == "data" || slices.Contains(fileFlags(), flag) && isFile(value)
}

// texts spells a flag's value, or one from a config file.
func texts(value any) (out []string) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if _, spellsItself := v.Interface().(fmt.Stringer); spellsItself || v.Kind() != reflect.Slice {
		return []string{fmt.Sprint(v)}
	}
	for i := range v.Len() {
		out = append(out, fmt.Sprint(v.Index(i)))
	}
	return out
}

func (in *invocation) given() map[string][]string {
	flags := map[string][]string{}
	for _, flag := range in.Command.Flags {
		name := flag.Names()[0]
		if _, isList := flag.(*cli.StringSliceFlag); !in.IsSet(name) || isIncidental(name) {
			continue
		} else if isList {
			flags[name] = in.StringSlice(name)
		} else if flags[name] = texts(in.Value(name)); slices.Contains(fileFlags(), name) {
			flags[name][0] = absolute(in.String(name))
		}
	}
	return flags
}

func (in *invocation) newStart(settings map[string]any, device, checksum string) *start {
	s := &start{Command: in.commandLine(), Flags: in.given(), FromFile: in.fromFile, Settings: map[string]string{}, Device: device, Checksum: checksum, Search: rand.Text()}
	for name, value := range settings {
		s.Settings[name] = strings.Join(texts(value), " ")
	}
	return s
}

// readStart also knows a run that has nothing but its config file.
func (in *invocation) readStart(f folder) (s *start, config map[string]any, err error) {
	if f.has(configFile) || !f.has(startFile) {
		if config, err = readConfig(f.path(configFile)); err != nil {
			return nil, nil, err
		}
	}
	s = &start{}
	if !f.has(startFile) {
		s = &start{Command: in.commandLine(), Flags: map[string][]string{}, FromFile: map[string]bool{}, Checksum: f.result().DataSHA256, Finished: f.has(resultFile)}
		for name, value := range config {
			s.Flags[name], s.FromFile[name] = texts(value), true
		}
	}
	return s, config, f.unseal(startFile, s, "remove it, and the run goes on from "+configFile)
}

// resume, with --resume, refuses flags that would change the run in --out, and sets those that it was begun with.
func (in *invocation) resume() error {
	f := folder(in.String("out"))
	switch {
	case !in.Bool("resume"):
		return in.checkFolder()
	case f == "" || in.Bool("force"):
		return usagef("--resume needs the folder to go on with, as --out FOLDER, and no --force")
	case !f.holdsRun(): // so that a batch job can always be given --resume
		return nil
	}
	if err := in.lock(f); err != nil {
		return err
	}
	before, config, err := in.readStart(f)
	if err != nil {
		return err
	}
	if in.resumed = before; before.Command != in.commandLine() {
		return fmt.Errorf("%s holds a run of %s: go on with that, or choose another --out", f, before.Command)
	}
	now := in.given()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		value, then := strings.Join(now[name], " "), strings.Join(before.Flags[name], " ")
		if before.Flags[name] == nil && config[name] != nil {
			then = strings.Join(texts(config[name]), " ")
		}
		switch {
		case in.mayDiffer(name, value):
		case !strings.EqualFold(value, then) && (config[name] == nil || value != strings.Join(texts(config[name]), " ")):
			return changed(name, then, value)
		default:
			in.withdrawn[name], in.fromFile[name] = before.Flags[name] == nil, before.FromFile[name]
		}
	}
	newBudget := slices.ContainsFunc(in.budgetFlags(), in.IsSet)
	for name, values := range before.Flags {
		if now[name] != nil || newBudget && slices.Contains(in.budgetFlags(), name) {
			continue
		}
		for _, value := range values {
			if in.fromFile[name] = before.FromFile[name]; in.Set(name, value) != nil {
				return fmt.Errorf("%s holds a run with %s = %s, which %s does not take", f, name, value, in.Command.Name)
			}
		}
	}
	return nil
}

func changed(name, then, now string) error {
	return usagef("the run was begun with %s = %s, not %s: leave --%[1]s as it was, or choose another --out", name, cmp.Or(then, "none"), cmp.Or(now, "none"))
}

// budget is the trials of a search, or the runs of an experiment.
func (s *start) budget() int {
	n, _ := strconv.Atoi(cmp.Or(s.Settings["trials"], s.Settings["runs"], strings.Join(s.Flags["trials"], "")))
	return n
}

func (in *invocation) extends() bool {
	return in.resumed != nil && in.start.budget() > in.resumed.budget()
}

// checkResumed compares the run as it would now be with the one that was begun.
func (in *invocation) checkResumed() error {
	now, before := in.start, in.resumed
	if before.Checksum != "" && before.Checksum != now.Checksum {
		return fmt.Errorf("the data has changed since the run began (%s): restore it, or choose another --out", strings.Join(slices.DeleteFunc([]string{
			in.String("data"), in.String("valid"), in.String("test"), in.String("label")}, func(s string) bool { return s == "" }), ", "))
	}
	if now.budget() < before.budget() {
		return usagef("the run was begun with %d trials or runs, and can only be extended: give at least as many", before.budget())
	}
	if in.extends() && before.Settings == nil {
		return usagef("the run has no %s, so its trials cannot be retraced: leave its budget as it is, or choose another --out", startFile)
	}
	if now.Search, now.Finished = cmp.Or(before.Search, now.Search), before.Finished && !in.extends(); now.Finished {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(before.Settings)) {
		if then := before.Settings[name]; then != now.Settings[name] && !in.mayDiffer(name, now.Settings[name]) {
			return changed(name, then, now.Settings[name])
		}
	}
	if before.Device != "" && before.Device != now.Device {
		in.note("the run was begun on %s, which rounds differently, so its bytes will not be those of an unbroken run", before.Device)
	}
	return nil
}

// printFinished prints a finished run's result again.
func (in *invocation) printFinished(f folder) error {
	result, err := os.ReadFile(f.path(resultFile))
	if err != nil || !json.Valid(result) {
		return fmt.Errorf("%s is missing or damaged: repeat the run with --config %s", f.path(resultFile), f.path(configFile))
	}
	text, err := os.ReadFile(f.path(markdownFile))
	if err != nil {
		if _, err := f.model(); err != nil {
			return err
		}
		text = []byte(f.result().String())
	}
	in.note("%s is finished", f)
	return in.print(json.RawMessage(result), fmt.Sprintf("%sSaved in  %s\n", text, f))
}
