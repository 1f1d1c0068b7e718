package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return command(&cli.Command{
		Name: "completion", Usage: "Print the script that completes commands and flags in a shell", ArgsUsage: "SHELL",
		Description: `  source <(harmonium completion bash)    # or zsh
  harmonium completion fish | source`,
	}, runCompletion)
}

func runCompletion(in *invocation) (err error) {
	var names []string
	var cases, script string
	for _, c := range in.App.VisibleCommands() {
		names, cases = append(names, c.Name), cases+"    "+c.Name+`) offers="`
		for _, flag := range c.VisibleFlags() {
			cases += " --" + flag.Names()[0]
		}
		cases += "\" ;;\n"
	}
	switch in.Args().First() {
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n"
		fallthrough
	case "bash":
		script += fmt.Sprintf(`_harmonium() {
  local word=${COMP_WORDS[COMP_CWORD]} offers=
  if [ "$COMP_CWORD" = 1 ]; then offers="%s"
  elif [[ $word == -* ]]; then case ${COMP_WORDS[1]} in
%s  esac; fi
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}
complete -o default -F _harmonium harmonium
`, strings.Join(names, " "), cases)
	case "fish":
		script, err = in.App.ToFishCompletion()
	default:
		err = usagef("unknown shell %q: choose bash, zsh or fish", in.Args().First())
	}
	if err != nil {
		return err
	}
	return in.print(nil, script)
}
