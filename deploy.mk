# Building and deploying the stack. Included by the Makefile.

VENV ?= .venv
STACK ?= pagelake
# As in: make deploy PARAMETERS="AlarmEmail=me@example.com FetchConcurrency=50"
PARAMETERS ?=

SAM_HOME := .tools/sam
SAM_VERSION := 1.170.0
SAM_READY := $(SAM_HOME)/$(SAM_VERSION).installed
SAM := SAM_CLI_TELEMETRY=0 __SAM_CLI_APP_DIR=$(CURDIR)/$(SAM_HOME) $(SAM_HOME)/bin/sam
# Checking and building call no AWS service, but boto3 wants a region and would look for credentials.
NO_AWS := AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
TRANSFORMED := .aws-sam/transformed.json

.PHONY: sam lint-template build test-built deploy

sam: $(SAM_READY)

# An environment of its own, since its pins clash with ours. The version is fixed, so its weekly
# look for a newer one is put off.
$(SAM_READY): | $(VENV)/bin/uv
	$(VENV)/bin/uv venv --quiet --allow-existing --python $(VENV)/bin/python $(SAM_HOME)
	$(VENV)/bin/uv pip install --quiet --python $(SAM_HOME)/bin/python aws-sam-cli==$(SAM_VERSION)
	echo '{"lastVersionCheck": 4102444800}' > $(SAM_HOME)/metadata.json
	touch $@

$(TRANSFORMED): template.yaml deploy/transform.py $(SAM_READY)
	mkdir -p $(@D)
	$(NO_AWS) $(SAM_HOME)/bin/python deploy/transform.py template.yaml > $@.$$$$ && mv $@.$$$$ $@

# The linter misses some mistakes inside a function's Events until they are transformed.
lint-template: $(TRANSFORMED)
	$(NO_AWS) $(SAM) validate --lint
	$(NO_AWS) $(SAM_HOME)/bin/cfn-lint $(TRANSFORMED)

build: $(SAM_READY) $(VENV)/.installed
	VENV=$(VENV) $(NO_AWS) $(SAM) build --parallel
	$(VENV)/bin/python -m deploy.sizes .aws-sam/build

test-built: build $(VENV)/.dev-installed
	$(VENV)/bin/pytest -m built tests/aws tests/render

deploy: build
	$(SAM) deploy --stack-name $(STACK) --resolve-s3 --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset \
		--parameter-overrides DatabaseName=$$(echo $(STACK) | tr A-Z- a-z_) $(PARAMETERS)
	$(VENV)/bin/python -m deploy.finish $(STACK)
