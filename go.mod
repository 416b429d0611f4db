module kwanza

go 1.27.3

require (
	github.com/daulet/tokenizers v1.27.0
	github.com/gomlx/compute v0.1.45
	github.com/gomlx/compute-onnx v0.1.46
	github.com/gomlx/go-huggingface v0.4.41
	github.com/gomlx/gomlx v0.28.52
	github.com/yalue/onnxruntime_go v1.38.0
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.44.0
	gonum.org/v1/gonum v0.17.0
	google.golang.org/protobuf v1.36.11
)

require (
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/gofrs/flock v0.13.0 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/schollz/progressbar/v3 v3.19.1 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
)
