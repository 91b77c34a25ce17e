"""decapod beside ONNX Runtime, OpenVINO and ncnn. `make bench` runs it."""
