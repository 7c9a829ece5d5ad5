"""Sources to a knowledge base, stage by stage, and the fitting of each model."""
