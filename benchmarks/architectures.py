"""Untrained classifiers of two classes, from five libraries, for `grad_cam_sweep`.

Each is the library's smallest usual variant, or is narrowed where that one is large.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

PICTURE = (128, 192)
SQUARE = (128, 128)  # for those that can take nothing else
VOLUME = (48, 64, 96)


class Architecture(NamedTuple):
    build: Callable[[], Any]
    size: tuple[int, ...] = PICTURE
    channels: int = 3


def from_timm(name: str, **options: Any) -> Any:
    import timm

    return timm.create_model(name, num_classes=2, **options)


def from_torchvision(name: str, **options: Any) -> Any:
    import torchvision

    return getattr(torchvision.models, name)(num_classes=2, **options)


def from_transformers(name: str, **options: Any) -> Any:
    import transformers

    config = getattr(transformers, f"{name}Config")(num_labels=2, **options)
    return transformers.AutoModelForImageClassification.from_config(config)


def from_monai(name: str, **options: Any) -> Any:
    from monai.networks import nets

    return getattr(nets, name)(**options)


def _keras() -> Any:
    from xaudit.models.adapters.keras_model import import_keras

    keras = import_keras()
    keras.utils.set_random_seed(0)
    return keras


def from_keras(name: str, **options: Any) -> Any:
    build = getattr(_keras().applications, name)
    return build(weights=None, classes=2, input_shape=(*PICTURE, 3), **options)


def keras_cnn_of_volumes() -> Any:
    keras = _keras()
    layers = [keras.Input((*VOLUME, 1))]
    for filters in (4, 8, 16):
        layers.append(keras.layers.Conv3D(filters, 3, strides=2, padding="same"))
        layers.append(keras.layers.BatchNormalization())
        layers.append(keras.layers.ReLU())
    layers.append(keras.layers.GlobalAveragePooling3D())
    layers.append(keras.layers.Dense(2, activation="softmax"))
    return keras.Sequential(layers)


def keras_transformer() -> Any:
    keras = _keras()
    layers = keras.layers
    image = keras.Input((*PICTURE, 3))
    tokens = layers.Reshape((-1, 32))(layers.Conv2D(32, 16, strides=16)(image))
    for _ in range(2):
        normed = layers.LayerNormalization()(tokens)
        tokens = tokens + layers.MultiHeadAttention(num_heads=2, key_dim=16)(normed, normed)
        hidden = layers.Dense(64, activation="gelu")(layers.LayerNormalization()(tokens))
        tokens = tokens + layers.Dense(32)(hidden)
    return keras.Model(image, layers.Dense(2)(layers.GlobalAveragePooling1D()(tokens)))


def _timm(name: str, size: tuple[int, ...] = PICTURE, **options: Any) -> Architecture:
    return Architecture(partial(from_timm, name, **options), size)


def _torchvision(name: str, size: tuple[int, ...] = PICTURE, **options: Any) -> Architecture:
    return Architecture(partial(from_torchvision, name, **options), size)


def _transformers(name: str, size: tuple[int, ...] = PICTURE, **options: Any) -> Architecture:
    return Architecture(partial(from_transformers, name, **options), size)


def _monai(name: str, size: tuple[int, ...] = VOLUME, **options: Any) -> Architecture:
    return Architecture(partial(from_monai, name, **options), size, channels=1)


def _keras_application(name: str, **options: Any) -> Architecture:
    return Architecture(partial(from_keras, name, **options))


_NARROW_VIT = {"img_size": PICTURE, "depth": 3}
_NARROW_STAGES = {"depths": [1, 1, 1, 1], "hidden_sizes": [16, 32, 64, 128]}
_NARROW_ENCODER = {
    "hidden_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 3,
    "image_size": PICTURE,
}
_TORCHVISION_SWIN = {
    "patch_size": [4, 4],
    "embed_dim": 24,
    "depths": [2, 2, 2],
    "num_heads": [1, 2, 4],
    "window_size": [4, 4],
}

ARCHITECTURES = {
    "timm ResNet": _timm("resnet10t"),
    "timm EfficientNet": _timm("efficientnet_b0"),
    "timm MobileNetV3": _timm("mobilenetv3_small_075"),
    "timm RegNet": _timm("regnety_002"),
    "timm NFNet": _timm("test_nfnet"),
    "timm GhostNet": _timm("ghostnet_050"),
    "timm ConvNeXt": _timm("convnext_atto"),
    "timm ConvNeXt V2": _timm("convnextv2_atto"),
    "timm PoolFormer": _timm("poolformer_s12"),
    "timm EdgeNeXt": _timm("edgenext_xx_small"),
    "timm TinyViT": _timm("tiny_vit_5m_224", depths=[1, 1, 1, 1]),
    "timm MobileViT": _timm("mobilevit_xxs"),
    "timm EfficientViT": _timm("efficientvit_b0"),
    "timm MambaOut": _timm("test_mambaout"),
    "timm ViT, class token": _timm("vit_tiny_patch16_224", **_NARROW_VIT),
    "timm ViT, pooled": _timm("vit_tiny_patch16_224", global_pool="avg", **_NARROW_VIT),
    "timm ViT, registers": _timm("vit_tiny_patch16_224", reg_tokens=4, **_NARROW_VIT),
    "timm DeiT, distilled": _timm("deit_tiny_distilled_patch16_224", **_NARROW_VIT),
    "timm EVA-02": _timm("eva02_tiny_patch14_224", patch_size=16, **_NARROW_VIT),
    "timm CaiT": _timm("cait_xxs24_224", SQUARE, img_size=128, depth=2),
    "timm XCiT": _timm("xcit_nano_12_p16_224", depth=3),
    "timm PiT": _timm("pit_ti_224", img_size=PICTURE, depth=[1, 1, 1]),
    "timm Swin": _timm("swin_tiny_patch4_window7_224", img_size=PICTURE, embed_dim=24),
    "timm PVTv2": _timm("pvt_v2_b0"),
    "timm MLP-Mixer": _timm("mixer_s32_224", img_size=PICTURE),
    "torchvision ResNet": _torchvision("resnet18"),
    "torchvision DenseNet": _torchvision("DenseNet", growth_rate=12, block_config=(2, 4, 6, 4)),
    "torchvision VGG": _torchvision("vgg11_bn"),
    "torchvision ShuffleNetV2": _torchvision("shufflenet_v2_x0_5"),
    "torchvision MobileNetV2": _torchvision("mobilenet_v2", width_mult=0.5),
    "torchvision Swin": _torchvision("SwinTransformer", **_TORCHVISION_SWIN),
    "torchvision ViT": _torchvision(
        "VisionTransformer",
        SQUARE,
        image_size=128,
        patch_size=16,
        num_layers=3,
        num_heads=3,
        hidden_dim=96,
        mlp_dim=192,
    ),
    "Hugging Face ResNet": _transformers("ResNet", embedding_size=16, **_NARROW_STAGES),
    "Hugging Face ConvNeXt": _transformers("ConvNext", **_NARROW_STAGES),
    "Hugging Face SegFormer": _transformers("Segformer", depths=[1, 1, 1, 1]),
    "Hugging Face ViT": _transformers("ViT", intermediate_size=192, **_NARROW_ENCODER),
    "Hugging Face BEiT": _transformers("Beit", intermediate_size=192, **_NARROW_ENCODER),
    "Hugging Face DINOv2": _transformers(
        "Dinov2", patch_size=16, **_NARROW_ENCODER | {"image_size": 128}
    ),
    "Hugging Face Swin": _transformers(
        "Swin", image_size=PICTURE, embed_dim=24, depths=[2, 2, 2, 2], window_size=4
    ),
    "Hugging Face CvT": _transformers("Cvt", depth=[1, 2, 3], embed_dim=[16, 48, 96]),
    "MONAI DenseNet": _monai("DenseNet121", PICTURE, spatial_dims=2, in_channels=1, out_channels=2),
    "MONAI DenseNet, 3-D": _monai(
        "DenseNet",
        spatial_dims=3,
        in_channels=1,
        out_channels=2,
        init_features=8,
        growth_rate=8,
        block_config=(2, 2, 2),
    ),
    "MONAI ResNet, 3-D": _monai(
        "ResNet",
        block="basic",
        layers=[1, 1, 1, 1],
        block_inplanes=[8, 8, 16, 32],
        n_input_channels=1,
        conv1_t_size=3,
        num_classes=2,
    ),
    "MONAI EfficientNet, 3-D": _monai(
        "EfficientNet",
        blocks_args_str=["r1_k3_s11_e1_i32_o16_se0.25", *["r1_k3_s22_e3_i16_o16_se0.25"] * 2],
        spatial_dims=3,
        in_channels=1,
        num_classes=2,
        width_coefficient=0.25,
        image_size=96,
    ),
    "MONAI ViT, 3-D": _monai(
        "ViT",
        in_channels=1,
        img_size=VOLUME,
        patch_size=16,
        hidden_size=96,
        mlp_dim=192,
        num_layers=3,
        num_heads=3,
        classification=True,
        post_activation=None,
    ),
    "Keras MobileNet": _keras_application("MobileNet", alpha=0.25),
    "Keras MobileNetV2": _keras_application("MobileNetV2", alpha=0.35),
    "Keras EfficientNetV2": _keras_application("EfficientNetV2B0", include_preprocessing=False),
    "Keras ResNet50V2": _keras_application("ResNet50V2"),
    "Keras transformer": Architecture(keras_transformer),
    "Keras CNN, 3-D": Architecture(keras_cnn_of_volumes, VOLUME, channels=1),
}
