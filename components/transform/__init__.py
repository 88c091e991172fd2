"""Raw values to the model's units and back. It is part of every exported model."""
