package repotest

import (
	"slices"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md, top first. Every package is named,
// so a new one has to be given its place.
var layers = []string{
	"cmd/{chessmill,chessmill-uci,build-dataset,train} bench internal/dev/{release,repotest,gensample,fixture,ucitest}",
	"internal/cli",
	"internal/pages/{report,solve,diagram}",
	"internal/loop",
	"internal/engine/puzzler",
	"engine/{mine,uci,search,book} internal/engine/{searcher,searchjob,builtin,option,server,match,play,ending,nnue}",
	"internal/engine/{puzzle,theme}",
	"train train/{evaluate,compare} train/internal/{backend,loader,native,graph,pytorch,rows,baseline,heldout}",
	"model internal/network/{features,param,quantised}",
	"dataset dataset/build dataset/internal/{card,schema,spill,table} internal/formats/{convert,splittext} internal/audit internal/collections",
	"internal/formats/feed dataset/filter",
	"encode internal/formats internal/formats/{pgnfile,columns,list,jsonfile,parquetfile,packed,binpack,plain,viri,bullet,rowtext}",
	"pgn internal/formats/pgntext",
	"board",
	"internal/loop/sample internal/kernel internal/formats/safetensors internal/formats/tensorboard",
	"internal/sys/{atomicfile,dirlock,extsort,input,limit,logfile,ordered,output,pathname,pext,stage,text} internal/dev/testenv",
}

// expand reads a layer as a shell would.
func expand(layer string) (paths []string) {
	for word := range strings.FieldsSeq(layer) {
		folder, names, _ := strings.Cut(strings.TrimSuffix(word, "}"), "{")
		for name := range strings.SplitSeq(names, ",") {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(expand(layer), path) })
}

func TestImportsRunDownTheLayers(t *testing.T) {
	for _, p := range listPackages(t) {
		if layerOf(p.path()) < 0 {
			t.Errorf("%s is in no layer", p.path())
		}
		for _, imported := range p.Imports {
			if path, ours := strings.CutPrefix(imported, module); ours && layerOf(path) < layerOf(p.path()) {
				t.Errorf("%s imports %s, which is above it", p.path(), path)
			}
			if strings.Contains(imported, "apache/arrow") && p.path() != "dataset/internal/table" && p.path() != "internal/formats/parquetfile" {
				t.Errorf("%s imports Arrow", p.path())
			}
		}
	}
}
