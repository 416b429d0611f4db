package native

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>

// The first two members of OrtApiBase, which every release keeps in place.
typedef struct { void *get_api; const char *(*get_version)(void); } api_base;

static const char *runtime_version(const char *library) {
	void *handle = dlopen(library, RTLD_LAZY);
	const api_base *(*get_base)(void) = handle ? dlsym(handle, "OrtGetApiBase") : NULL;
	return get_base ? get_base()->get_version() : NULL;
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// describeFault asks a rejected library for its version, which the Go binding cannot: it has unloaded it by then.
func describeFault(library string, cause error) string {
	path := C.CString(library)
	defer C.free(unsafe.Pointer(path))
	if version := C.runtime_version(path); version != nil {
		return fmt.Sprintf("%s is version %s", library, C.GoString(version))
	}
	return fmt.Sprintf("found none (%v)", cause)
}
