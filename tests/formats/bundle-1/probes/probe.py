def test_value(cell):
    cell.run("import app, mine; assert app.value == 1")
