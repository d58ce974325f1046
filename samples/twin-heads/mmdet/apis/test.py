import torch


def single_gpu_test(model, data_loader):
    model.eval()
    with torch.no_grad():
        return [model(return_loss=False, rescale=True, **data) for data in data_loader]
