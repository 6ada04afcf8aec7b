"""The types and the model protocol that everything else is written on."""
