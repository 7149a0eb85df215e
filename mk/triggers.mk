TRIGGER_SEEDS ?= 500

.PHONY: simulate-triggers

simulate-triggers: ## Crash ASYNC triggers from TRIGGER_SEEDS seeds, then expect a failure without the ack cells
	go test $(TAGS) -count=1 -timeout 0 ./tests/history -run TestTriggers -trigger-seeds $(TRIGGER_SEEDS)
	go test $(TAGS) -count=1 -timeout 0 -v ./tests/history -run TestRemovedAckIsCaught -mutate
