package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// pathWords are what the help calls the value of a flag that names a path.
var pathWords = []string{"file", "folder", "checkpoint", "program"}

// refuseRepeatedPaths refuses two values for a flag that takes one path: the
// first would be dropped, where the user may expect both to be used.
func refuseRepeatedPaths(cmd *cobra.Command, args []string) (err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetNormalizeFunc(cmd.Flags().GetNormalizeFunc())
	flags.AddFlagSet(cmd.Flags())
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Usage = func() {}
	seen := map[string]string{}
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		word, _ := pflag.UnquoteUsage(flag)
		if flag.Value.Type() != "string" || !slices.Contains(pathWords, word) {
			return nil
		}
		if earlier, ok := seen[flag.Name]; ok && earlier != value {
			err = usagef("--%s takes one %s, but is given %q and %q", flag.Name, word, earlier, value)
		}
		seen[flag.Name] = value
		return nil
	})
	return err
}
