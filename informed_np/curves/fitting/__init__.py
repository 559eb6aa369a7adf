"""`fit`: screening the fields, sizing the model and training it."""
