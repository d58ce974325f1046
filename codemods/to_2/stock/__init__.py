"""1.x configs over stock classes become 2.28 configs that keep 1.x's geometry."""
