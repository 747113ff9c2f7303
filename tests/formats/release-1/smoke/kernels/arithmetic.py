def scaled(number, *, by):
    import app

    return {"product": number * by, "module": app.__name__}
