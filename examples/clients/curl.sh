#!/bin/sh
# Codes over REST.
#
#   sh curl.sh localhost:8501 '[{"body_mass_g_": 3750, "island": "Dream"}]'
#
# The keys are the tensors' names, which /v1/models/model/metadata lists.
set -eu

curl --silent --show-error --fail-with-body "http://$1/v1/models/model:predict" \
  --data-binary "{\"signature_name\": \"encode\", \"instances\": $2}"
