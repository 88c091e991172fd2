"""The penalty slot: any number of further terms of the objective."""
