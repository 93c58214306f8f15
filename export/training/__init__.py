"""`pagebox-train`: one loop that trains formula and unified models by a recipe of stages."""
