// Package native holds all of kwanza's cgo: the tokenizer, ONNX Runtime, and
// the batching that keeps every core busy.
package native

// `make setup` fills lib. The run paths let the binary find ONNX Runtime there or, on Linux, beside itself.

/*
#cgo LDFLAGS: -L${SRCDIR}/lib
#cgo linux LDFLAGS: -Wl,-rpath,$ORIGIN -Wl,-rpath,${SRCDIR}/lib
#cgo darwin LDFLAGS: -Wl,-rpath,${SRCDIR}/lib
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	// libraryVariable names another ONNX Runtime library than the one that `make setup` installs.
	libraryVariable = "KWANZA_ONNXRUNTIME"
	oldestRuntime   = "1.31"
)

var loaded struct {
	sync.Once
	err error
}

// StartRuntime loads ONNX Runtime, once for the process. The build for CUDA also serves the CPU.
func StartRuntime(device Device) error {
	loaded.Do(func() { loaded.err = load(backends[device]) })
	return loaded.err
}

func load(backend backend) error {
	library := backend.library + ".so"
	if runtime.GOOS == "darwin" {
		library = backend.library + ".dylib"
	}
	library = cmp.Or(os.Getenv(libraryVariable), library)
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("kwanza needs ONNX Runtime %s or later, but %s; run `%s`, or set %s to a newer library",
			oldestRuntime, describeFault(library, err), backend.setup, libraryVariable)
	}
	return ort.DisableTelemetry()
}
