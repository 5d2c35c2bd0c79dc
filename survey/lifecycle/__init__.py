"""The steps of a survey's life that registration, patients, notices and responses share."""
