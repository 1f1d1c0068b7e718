// Package cli is the command line: it parses flags and config files, calls the library, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// The exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// usageError is a mistake in the flags or the config file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// usage marks an error, unless it is nil, as the user's mistake.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Run runs the program with args, which leave out its name, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name: "harmonium", HelpName: "harmonium", Version: version(),
		Usage:     "train, evaluate and tune Restricted Boltzmann Machines",
		UsageText: "harmonium COMMAND [flags]",
		Description: `Start with the built-in digits, then see "harmonium COMMAND --help":

  harmonium tune --data mnist-sample`,
		Commands: []*cli.Command{
			tuneCommand(), trainCommand(), evalCommand(), sampleCommand(), transformCommand(), reconstructCommand(), scoreCommand(),
			imputeCommand(), predictCommand(), graphCommand(), reproduceCommand(), reportCommand(), workerCommand(), completionCommand(),
		},
		Reader: stdin, Writer: stdout, ErrWriter: stderr,
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return usagef("%w: flags go after the command (see harmonium --help)", err)
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usagef("unknown command %q: see harmonium --help", c.Args().First())
			}
			return cli.ShowAppHelp(c)
		},
	}
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "harmonium: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(stderr, "harmonium:", err)
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailure
}

// command completes c. Its action runs with the config file applied.
func command(c *cli.Command, action func(*invocation) error, flags ...[]cli.Flag) *cli.Command {
	c.Flags, c.HideHelpCommand = slices.Concat(flags...), true
	c.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
		return usagef("%w (see harmonium %s --help)", err, c.Name)
	}
	c.Action = func(ctx *cli.Context) error {
		wanted := len(strings.Fields(c.ArgsUsage))
		if ctx.NArg() > wanted {
			return usagef("unexpected argument %q: data goes after --data (see harmonium %s --help)", ctx.Args().Get(wanted), c.Name)
		}
		if ctx.NArg() < wanted {
			return usagef("%s needs %s", c.Name, map[string]string{
				"MODEL":      "a model file or a run folder, as in: harmonium " + c.Name + " runs/train-1",
				"RUN":        "a run folder, as in: harmonium report runs/train-1",
				"SHELL":      "a shell: bash, zsh or fish",
				"EXPERIMENT": "an experiment: infinite-rbm or adaptive-step",
			}[c.ArgsUsage])
		}
		in := &invocation{Context: ctx, fromFile: map[string]bool{}, withdrawn: map[string]bool{}}
		defer func() {
			if in.held != nil {
				_ = in.held.Close() // ending the process frees it too
			}
		}()
		if err := in.applyConfigFile(); err != nil {
			return usage(err)
		}
		return action(in)
	}
	return c
}

// flagsFirst moves a command's flags before its arguments, where the parser stops, and joins each to
// its value. It refuses unknown ones.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) == 0 || app.Command(args[0]) == nil {
		return args, nil
	}
	c, flags, rest := app.Command(args[0]), args[:1:1], []string{"--"}
	for i := 1; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			rest = append(rest, args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			rest = append(rest, arg)
			continue
		}
		name, _, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name == "help" || name == "h" {
			return []string{c.Name, "--help"}, nil
		}
		flag, err := findFlag(c, name)
		if err != nil {
			return nil, usagef("unknown flag --%s: %w", name, err)
		}
		_, isSwitch := flag.(*cli.BoolFlag)
		next := i+1 < len(args) && !strings.HasPrefix(args[i+1], "--")
		switch {
		case joined:
		case next && (!isSwitch || args[i+1] == "true" || args[i+1] == "false"):
			i++
			arg += "=" + args[i]
		case !isSwitch:
			return nil, usagef("--%s needs a value: %s", name, strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", ""))
		}
		flags = append(flags, arg)
	}
	return append(flags, rest...), nil
}

// findFlag returns a command's flag, or as an error what to try instead.
func findFlag(c *cli.Command, name string) (cli.Flag, error) {
	if i := slices.IndexFunc(c.Flags, func(f cli.Flag) bool { return f.Names()[0] == name }); i >= 0 {
		return c.Flags[i], nil
	}
	nearest := strings.TrimLeft(cli.SuggestFlag(c.Flags, strings.ToLower(name), true), "-")
	if nearest == "" {
		return nil, fmt.Errorf("see harmonium %s --help", c.Name)
	}
	return nil, fmt.Errorf("did you mean %q? (see harmonium %s --help)", nearest, c.Name)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
