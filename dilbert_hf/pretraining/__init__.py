"""The paper's two tasks on unlabelled text: category masking and proxy prediction."""
