"""Tables in rows of text: CSV and its kin, spreadsheets and logs."""
