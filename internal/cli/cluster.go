package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/cluster"
	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/models/tune"
)

const machines group = "Many machines"

func natsFlags() []cli.Flag {
	return []cli.Flag{
		machines.text("nats", "", "the `URL` of a NATS server with JetStream, such as nats://HOST:4222"),
		machines.choice("token-file", "$HARMONIUM_TOKEN", "the `FILE` that holds the secret"),
		machines.toggle("plaintext", false, "allow a server beyond this machine that has no TLS"),
	}
}

func coordinatorFlags() []cli.Flag {
	return append(natsFlags(), machines.text("listen", "", "leave the training to workers, which join at this `ADDRESS`, such as :4222"))
}

func workerCommand() *cli.Command {
	return command(&cli.Command{
		Name: "worker", Usage: "Evaluate candidates for a search that runs elsewhere",
		Description: `Joins a tune or reproduce that was given --listen or --nats. Data comes from the search, and
nothing is stored. Workers can be started and stopped at any time.

  harmonium tune --data mnist --listen :4222 --out runs/search
  harmonium worker --nats nats://HOST:4222 --token-file runs/search/token`,
	}, runWorker, natsFlags(), []cli.Flag{
		&cli.DurationFlag{Category: string(machines), Name: "idle", Value: 10 * time.Minute, Usage: "end after this `TIME` without a job"},
	}, deviceFlags())
}

func runWorker(in *invocation) error {
	if in.String("nats") == "" || in.Duration("idle") <= 0 {
		return usagef("worker needs the search's address, as in --nats nats://HOST:4222, and an --idle above 0")
	}
	b, err := in.backend()
	o, failure := in.clusterOptions(in.String("token-file"))
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	done, err := cluster.Work(in.Context.Context, o, tune.Local(b), in.Duration("idle"))
	if err != nil {
		return err
	}
	return in.print(map[string]int{"jobs": done}, fmt.Sprintf("Did %d jobs on %s, and no more came\n", done, b.Name()))
}

// clusterOptions takes the secret from a file, or else from the environment.
func (in *invocation) clusterOptions(secretPath string) (cluster.Options, error) {
	o := cluster.Options{URL: in.String("nats"), Secret: strings.TrimSpace(os.Getenv("HARMONIUM_TOKEN")), Plaintext: in.Bool("plaintext"), Version: version(), Note: in.note}
	if secretPath == "" {
		return o, nil
	}
	text, err := os.ReadFile(secretPath)
	if o.Secret = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")); err == nil && o.Secret == "" {
		err = fmt.Errorf("%s is empty: put the secret in it", secretPath)
	}
	return o, err
}

func (in *invocation) checkMachines() error {
	if in.IsSet("listen") && in.IsSet("nats") {
		return usagef("--listen starts a server and --nats joins one: give only one of them")
	}
	return nil
}

// withEvaluator runs work with the workers, or else with b. No job whose outcome is in the folder is done again.
func (in *invocation) withEvaluator(f folder, b graph.Backend, work func(tune.Evaluator) error) error {
	jobs, err := journal.Open(f.path(jobsFile))
	if err != nil {
		return err
	}
	if in.String("listen") == "" && in.String("nats") == "" {
		return work(jobs.Remember(tune.Local(b)))
	}
	secretPath, err := in.secretPath(f)
	o, failure := in.clusterOptions(secretPath)
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	var server *cluster.Server
	if in.String("listen") != "" {
		if server, err = cluster.Listen(in.String("listen"), o.Secret, f.path(queueFolder)); err != nil {
			return err
		}
		defer server.Close()
		secret := "with $HARMONIUM_TOKEN set as here"
		if secretPath != "" {
			secret = "--token-file " + absolute(secretPath)
		}
		in.note("start workers: harmonium worker --nats %s %s", server.URL, secret)
	}
	coordinator, err := cluster.Coordinate(in.Context.Context, o, server, in.start.Search)
	if err != nil {
		return err
	}
	defer coordinator.Close()
	return work(jobs.Remember(coordinator))
}

// needsOwnSecret tells whether a server is to start, and the user has not said what its secret is.
func (in *invocation) needsOwnSecret() bool {
	return in.String("listen") != "" && in.String("token-file") == "" && strings.TrimSpace(os.Getenv("HARMONIUM_TOKEN")) == ""
}

// secretPath makes a secret if a server needs one and has none. A resumed run finds the same one there.
func (in *invocation) secretPath(f folder) (string, error) {
	path := in.String("token-file")
	if in.needsOwnSecret() {
		path = f.path(secretFile)
	}
	if in.String("listen") == "" || path == "" {
		return path, nil
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".token") // which only its owner can read
	if err != nil {
		return path, err
	}
	_, err = io.WriteString(file, rand.Text()+"\n")
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return path, err
	}
	return path, os.Rename(file.Name(), path)
}
