// Package version names this build of chessmill.
package version

import "runtime/debug"

// Home is the project's module path, and its address on the web.
const Home = "github.com/chessmill/chessmill"

// release is set when a release is linked.
var release string

// Name returns the release, or else the module's version, or else "devel".
func Name() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == Home && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "devel"
}
