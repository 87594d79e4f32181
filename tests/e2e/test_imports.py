import grimp


def test_desktop_package_has_no_import_cycles():
    graph = grimp.build_graph("foreword_desktop", cache_dir=None)
    cyclic_imports = [
        (module, imported_module)
        for module in graph.modules
        for imported_module in graph.find_modules_directly_imported_by(module)
        if graph.chain_exists(imported_module, module)
    ]
    assert cyclic_imports == []
