"""Build a Vulkan pipeline for each pass of some shader containers, under the validation layers.

Everything comes from a container's own tables, but for set 0, which the headset's engine supplies.
`python -m tests.cook.shaders.vulkan_judge FILE…` prints what the layers say of each, as JSON. It is
a program of its own because a driver may crash on a wrong pipeline.
"""

import json
import sys
from pathlib import Path

import vulkan as vk

from hslview.formats.v205.assets.shader import DescriptorKind, item_at, read_shader

LAYER = "VK_LAYER_KHRONOS_validation"
UNAVAILABLE = 3  # the exit status without the layers or a software driver
STAGES = vk.VK_SHADER_STAGE_VERTEX_BIT | vk.VK_SHADER_STAGE_FRAGMENT_BIT
KINDS = {
    DescriptorKind.BLOCK: vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    DescriptorKind.BUFFER: vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    DescriptorKind.TEXTURE: vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
}
ENGINE_SET = [(0, vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER), (1, vk.VK_DESCRIPTOR_TYPE_SAMPLER)]
FORMATS = {  # with their sizes
    0x13: (vk.VK_FORMAT_R8G8B8A8_UNORM, 4),
    0x21: (vk.VK_FORMAT_R16G16_SFLOAT, 4),
    0x27: (vk.VK_FORMAT_R16G16_UNORM, 4),
    0x32: (vk.VK_FORMAT_R32G32B32_SFLOAT, 12),
}
SAMPLES = vk.VK_SAMPLE_COUNT_4_BIT


class Judge:
    def __init__(self):
        self.errors = []
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 1, 0))
        info = vk.VkInstanceCreateInfo(
            pApplicationInfo=application,
            ppEnabledLayerNames=[LAYER],
            ppEnabledExtensionNames=["VK_EXT_debug_report"],
        )
        instance = vk.vkCreateInstance(info, None)
        self._listener = vk.VkDebugReportCallbackCreateInfoEXT(
            flags=vk.VK_DEBUG_REPORT_ERROR_BIT_EXT, pfnCallback=self._hear
        )
        listen = vk.vkGetInstanceProcAddr(instance, "vkCreateDebugReportCallbackEXT")
        listen(instance, self._listener, None)
        software = next(
            each
            for each in vk.vkEnumeratePhysicalDevices(instance)
            if vk.vkGetPhysicalDeviceProperties(each).deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU
        )
        # Multiview is the only feature turned on, so a shader that needs another one fails.
        multiview = vk.VkPhysicalDeviceMultiviewFeatures(multiview=True)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(pNext=multiview, pQueueCreateInfos=[queue])
        self.device = vk.vkCreateDevice(software, info, None)
        self.render_pass = self._two_eyes()
        self._modules, self._verdicts = {}, {}
        assert not self.errors, self.errors

    def _hear(self, *words):
        self.errors.append(words[6])
        return True  # the faulty call does not reach the driver

    def _two_eyes(self):
        layouts = {
            vk.VK_FORMAT_R8G8B8A8_SRGB: vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
            vk.VK_FORMAT_D24_UNORM_S8_UINT: vk.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        }
        attachments = [
            vk.VkAttachmentDescription(
                format=form, samples=SAMPLES, initialLayout=to, finalLayout=to
            )
            for form, to in layouts.items()
        ]
        colour, depth = (vk.VkAttachmentReference(*each) for each in enumerate(layouts.values()))
        subpass = vk.VkSubpassDescription(pColorAttachments=[colour], pDepthStencilAttachment=depth)
        views = vk.VkRenderPassMultiviewCreateInfo(subpassCount=1, pViewMasks=[0b11])
        info = vk.VkRenderPassCreateInfo(
            pNext=views, pAttachments=attachments, pSubpasses=[subpass]
        )
        return vk.vkCreateRenderPass(self.device, info, None)

    def faults(self, shader):
        """Map each pass to the errors of its pipeline. Equal pipelines are built once."""
        found = {}
        for drawn in shader.passes:
            sets = {0: ENGINE_SET} | {
                each.number: [(d.binding, KINDS[d.kind]) for d in each.descriptors]
                for each in drawn.sets
            }
            codes = [shader.modules[n].code for n in (drawn.vertex_module, drawn.fragment_module)]
            recipe = (
                [bytes(code) for code in codes],
                [sets.get(number, []) for number in range(max(sets) + 1)],
                [shader.blocks[index].size for index in drawn.push_blocks],
                [FORMATS[each.format] for each in shader.layout_of(drawn).attributes],
                drawn.topology,
                item_at(shader.blend_states, drawn.blend),
                item_at(shader.depth_states, drawn.depth),
                shader.render_state(drawn).cull,
            )
            key = (*recipe[0], repr(recipe[1:]))
            if key not in self._verdicts:
                self.errors = self._verdicts[key] = []
                try:
                    self._build(*recipe)
                except (vk.VkError, KeyError) as error:  # the binding lacks VALIDATION_FAILED
                    self.errors.append(repr(error))
            found[drawn.name] = self._verdicts[key]
        return found

    def _build(self, codes, sets, pushed, attributes, topology, blend, depth, cull):
        stages = [
            vk.VkPipelineShaderStageCreateInfo(stage=stage, module=self._module(code), pName="main")
            for stage, code in zip(
                (vk.VK_SHADER_STAGE_VERTEX_BIT, vk.VK_SHADER_STAGE_FRAGMENT_BIT), codes, strict=True
            )
        ]
        inputs, stride = [], 0
        for location, (form, size) in enumerate(attributes):
            inputs.append(vk.VkVertexInputAttributeDescription(location, 0, form, stride))
            stride += size
        blending = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15)
        if blend:
            blending = vk.VkPipelineColorBlendAttachmentState(
                blendEnable=True,
                srcColorBlendFactor=blend.source_colour,
                dstColorBlendFactor=blend.destination_colour,
                srcAlphaBlendFactor=blend.source_alpha,
                dstAlphaBlendFactor=blend.destination_alpha,
                colorWriteMask=blend.write_mask,
            )
        info = vk.VkGraphicsPipelineCreateInfo(
            pStages=stages,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=[vk.VkVertexInputBindingDescription(0, stride, 0)],
                pVertexAttributeDescriptions=inputs,
            ),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=topology),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(viewportCount=1, scissorCount=1),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(
                cullMode=vk.VK_CULL_MODE_BACK_BIT if cull else 0, lineWidth=1
            ),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=SAMPLES),
            pDepthStencilState=vk.VkPipelineDepthStencilStateCreateInfo(
                depthTestEnable=depth.test if depth else True,
                depthWriteEnable=depth.write if depth else True,
                depthCompareOp=depth.compare if depth else vk.VK_COMPARE_OP_GREATER_OR_EQUAL,
            ),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[blending]),
            pDynamicState=vk.VkPipelineDynamicStateCreateInfo(
                pDynamicStates=[vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
            ),
            layout=self._layout(sets, pushed),
            renderPass=self.render_pass,
        )
        (pipeline,) = vk.vkCreateGraphicsPipelines(self.device, None, 1, [info], None)
        vk.vkDestroyPipeline(self.device, pipeline, None)

    def _layout(self, sets, pushed):
        layouts = []
        for bound in sets:
            bindings = [vk.VkDescriptorSetLayoutBinding(n, kind, 1, STAGES) for n, kind in bound]
            info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings or None)
            layouts.append(vk.vkCreateDescriptorSetLayout(self.device, info, None))
        ranges = [vk.VkPushConstantRange(STAGES, 0, size) for size in pushed]
        info = vk.VkPipelineLayoutCreateInfo(
            pSetLayouts=layouts, pPushConstantRanges=ranges or None
        )
        return vk.vkCreatePipelineLayout(self.device, info, None)

    def _module(self, code):
        if code not in self._modules:
            info = vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code)
            self._modules[code] = vk.vkCreateShaderModule(self.device, info, None)
        return self._modules[code]


if __name__ == "__main__":
    try:
        judge = Judge()
    except (vk.VkErrorLayerNotPresent, vk.VkErrorIncompatibleDriver, StopIteration):
        sys.exit(UNAVAILABLE)
    files = map(Path, sys.argv[1:])
    print(json.dumps({file.name: judge.faults(read_shader(file.read_bytes())) for file in files}))
