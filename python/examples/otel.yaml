file_format: "1.0"
tracer_provider:
  processors:
    - simple:
        exporter:
          spansink:
            output_directory: traces
