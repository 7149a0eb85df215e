FUZZTIME ?= 30s

.PHONY: fuzz-values

# Fuzzes the decoders and parsers of values, one after another.
fuzz-values:
	go test ./sqlengine/value -run - -fuzz FuzzDecoder -fuzztime $(FUZZTIME)
	go test ./sqlengine/value/collation -run - -fuzz FuzzKeys -fuzztime $(FUZZTIME)
	go test ./sqlengine/value/jsondoc -run - -fuzz FuzzDocument -fuzztime $(FUZZTIME)
	go test ./sqlengine/value/temporal -run - -fuzz FuzzParse -fuzztime $(FUZZTIME)
