"""The LSTM language model of Dyck strings."""
