package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"
)

// checkFolder refuses a folder that holds a run.
func (in *invocation) checkFolder() error {
	if f := folder(in.String("out")); f != "" && f.holdsRun() && !in.Bool("force") && in.resumed == nil {
		return fmt.Errorf("%s already holds a run: go on with --resume, replace it with --force, or choose another --out", f)
	}
	return nil
}

// lock keeps other processes out of a folder until this command ends, however it ends.
func (in *invocation) lock(f folder) error {
	if in.held != nil {
		return nil
	}
	in.held = flock.New(f.path(lockFile))
	locked, err := in.held.TryLock()
	if errors.Is(err, errors.ErrUnsupported) {
		in.note("%s cannot be locked on this file system: let no other process write to it", f)
		return nil
	} else if err == nil && !locked {
		return fmt.Errorf("%s is in use by another process: wait for it, or choose another --out", f)
	}
	return err
}

// inFolder makes the run's folder, records how the run was begun, and runs work. If that fails, a run that
// was there before is not lost. checksum is that of the data.
func (in *invocation) inFolder(settings map[string]any, device, checksum string, work func(folder) error) error {
	f, err := in.makeFolder()
	if err != nil {
		return err
	}
	if err := cmp.Or(in.lock(f), in.checkFolder()); err != nil {
		return err
	}
	var old folder
	if in.start = in.newStart(settings, device, checksum); in.resumed == nil {
		old, err = f.setAside()
	} else if err = in.checkResumed(); err == nil && in.start.Finished {
		return in.printFinished(f)
	}
	if err != nil {
		return err
	}
	in.start.OwnSecret = in.resumed != nil && in.resumed.OwnSecret || in.needsOwnSecret() && !f.has(secretFile)
	if err = f.seal(startFile, in.start); err == nil && (in.extends() || !f.has(configFile)) {
		err = in.writeConfig(f, settings)
	}
	if err == nil {
		err = work(f)
	}
	if err == nil && in.start.OwnSecret {
		err = os.RemoveAll(f.path(secretFile))
	}
	if in.start.Finished, in.start.OwnSecret = true, false; err == nil {
		err = f.seal(startFile, in.start)
	}
	if err == nil {
		return cmp.Or(os.RemoveAll(f.path(checkpointFile)), os.RemoveAll(string(old)))
	}
	if old != "" {
		in.note("the run that was to be replaced is in %s", old)
	}
	if _, failedToWrite := errors.AsType[*fs.PathError](err); (failedToWrite || in.Err() != nil) && f.has(startFile) {
		in.note("go on with: %s --resume --out %s", in.commandLine(), f)
	}
	return err
}

func (in *invocation) commandLine() string {
	return strings.Join(append([]string{"harmonium", in.Command.Name}, in.Args().Slice()...), " ")
}

func (in *invocation) writeConfig(f folder, settings map[string]any) error {
	return f.write(configFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# Repeat with: %s --config %s\n", in.commandLine(), configFile)
		return errors.Join(err, toml.NewEncoder(w).Encode(settings))
	})
}
