package cli

import "github.com/chessmill/chessmill/internal/ucitest"

func init() { scriptPrograms["scripted-engine"] = ucitest.Main }
