// Keeps a test file on SQLite, in a run that has a MySQL server for other files.
delete process.env.ENDCAP_TEST_MYSQL_URL;
