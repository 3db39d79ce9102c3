package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestExamplesUseRealCommandsAndFlags(t *testing.T) {
	root := new(app).newRoot("")
	root.InitDefaultCompletionCmd()
	texts := map[string]string{"chessmill --help": root.Example}
	for _, cmd := range root.Commands() {
		texts[cmd.Name()+" --help"] = cmd.Example
	}
	pages, _ := filepath.Glob(testenv.Root("docs", "*.md"))
	for _, page := range append(pages, testenv.Root("README.md")) {
		text, err := os.ReadFile(page)
		fixture.Check(t, err)
		texts[filepath.Base(page)] = strings.Join(codeBlock.FindAllString(string(text), -1), "\n")
	}

	example, flag := regexp.MustCompile(`(?m)(?:^|\$ |\| ) *chessmill ([^#|\n]*)`), regexp.MustCompile(` --([\w-]+)`)
	checked := 0
	for place, text := range texts {
		for _, match := range example.FindAllStringSubmatch(text, -1) {
			words := strings.Fields(match[1])
			if len(words) > 3 && words[1] == "plan" { // stage plan WORK COMMAND
				words = words[3:]
			}
			cmd, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s: %s: %v", place, match[0], err)
				continue
			}
			for _, name := range flag.FindAllStringSubmatch(match[1], -1) {
				checked++
				if cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no%s", place, cmd.Name(), name[0])
				}
			}
		}
	}
	if checked < 200 {
		t.Errorf("only %d flags were found in examples", checked)
	}
}

// codeBlock is Markdown's code, fenced or indented.
var codeBlock = regexp.MustCompile("(?m)^```(?s:.*?)^```|^    .*")

// The longest flag decides how far to the right every description of a command begins.
func TestNoFlagWidensTheHelp(t *testing.T) {
	for _, cmd := range new(app).newRoot("").Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if value, _ := pflag.UnquoteUsage(flag); len(flag.Name)+len(value) > 45 {
				t.Errorf("%s --%s %s: list the choices in the description", cmd.Name(), flag.Name, value)
			}
		})
	}
}
