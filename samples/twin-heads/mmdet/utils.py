class Registry(dict):
    def register_module(self, cls):
        self[cls.__name__] = cls
        return cls

    def build(self, cfg, **defaults):
        args = dict(defaults, **cfg)
        return self[args.pop("type")](**args)


MODELS = Registry()
DATASETS = Registry()
