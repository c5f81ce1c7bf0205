"""Loading pretrained encoders safely, and lining up their pieces with words."""
