/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of a crypto engine on the trusted side of the bus. It takes the keys
 * of a driver's sessions, and seals and opens their records at the host's speed.
 *
 * A command is done by the time that its doorbell write returns. The writing
 * CPU waits without the BQL, so devices work meanwhile, as hardware would.
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "hw/core/cpu.h"
#include "hw/pci/pci_device.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/cutils.h"
#include "qemu/lockable.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "qemu/processor.h"
#include "qemu/timer.h"
#include "qobject/qdict.h"

#include "core/engine-key.h"

#define TYPE_SPDM_ENGINE "spdm-engine"
OBJECT_DECLARE_SIMPLE_TYPE(SpdmEngine, SPDM_ENGINE)

#define MEGABYTE 1000000
#define MAX_RATE 1000000
#define MAX_LATENCY_US 10000

/* A sleep overruns by up to about this, so the end of a wait is a spin. */
#define SPIN_NS (200 * SCALE_US)

typedef struct KeySlot {
    QemuMutex lock;
    SpdmEngineKey *loaded;
} KeySlot;

typedef struct EngineCounters {
    uint64_t batches;
    uint64_t records_sealed;
    uint64_t records_opened;
    uint64_t bytes_sealed;
    uint64_t bytes_opened;
    uint64_t failures;
    uint64_t cipher_ns;
    uint64_t copy_ns;
    uint64_t wait_ns;
} EngineCounters;

struct SpdmEngine {
    PCIDevice parent_obj;
    MemoryRegion registers;
    uint32_t rate;
    uint32_t latency_us;
    KeySlot keys[SPDM_ENGINE_KEYS];

    /* Guards the rest. All keys share one cipher, and so its rate. */
    QemuMutex lock;
    int64_t cipher_busy_until;
    EngineCounters counters;
};

/* Beside the CPU, the engine sees physical addresses. It reaches RAM alone. */
static bool move(uint64_t address, void *buffer, size_t size, bool stores)
{
    return address_space_rw(&address_space_memory, address,
                            (MemTxAttrs) { .memory = true }, buffer, size,
                            stores) == MEMTX_OK;
}

static void wait_until(int64_t deadline)
{
    int64_t remaining = deadline - get_clock();

    if (remaining > SPIN_NS) {
        g_usleep((remaining - SPIN_NS) / SCALE_US);
    }
    while (get_clock() < deadline) {
        cpu_relax();
    }
}

/* What @bytes take at the engine's rate. */
static int64_t rated_ns(const SpdmEngine *s, uint64_t bytes)
{
    return s->rate ? bytes * (NANOSECONDS_PER_SECOND / MEGABYTE) / s->rate : 0;
}

/* Counts a batch that began at @start, and returns when it is to end. */
static int64_t account(SpdmEngine *s, int64_t start, const SpdmEngineWork *work)
{
    EngineCounters *counters = &s->counters;
    int64_t now = get_clock();
    int64_t end;

    QEMU_LOCK_GUARD(&s->lock);
    s->cipher_busy_until = MAX(s->cipher_busy_until, start) +
                           rated_ns(s, work->bytes);
    end = MAX(now, s->cipher_busy_until) + s->latency_us * SCALE_US;

    counters->batches++;
    if (work->seals) {
        counters->records_sealed += work->records;
        counters->bytes_sealed += work->bytes;
    } else {
        counters->records_opened += work->records;
        counters->bytes_opened += work->bytes;
    }
    counters->cipher_ns += work->cipher_ns;
    counters->copy_ns += work->copy_ns;
    counters->wait_ns += end - now;
    return end;
}

static const char *execute(SpdmEngine *s, struct spdm_engine_command *command)
{
    int64_t start = get_clock();
    SpdmEngineWork work = { 0 };
    const char *cause;
    KeySlot *slot;

    if (command->key >= SPDM_ENGINE_KEYS) {
        return SPDM_ENGINE_NO_SUCH_KEY;
    }
    slot = &s->keys[command->key];
    QEMU_LOCK_GUARD(&slot->lock);
    cause = spdm_engine_execute(&slot->loaded, command, move, &work);
    if (command->operation == SPDM_ENGINE_RUN_BATCH) {
        command->cipher_ns = MAX(work.cipher_ns, rated_ns(s, work.bytes));
        wait_until(account(s, start, &work));
    }
    return cause;
}

static void serve(SpdmEngine *s, uint64_t address)
{
    struct spdm_engine_command command;
    const char *cause;

    if (!move(address, &command, sizeof(command), false)) {
        qemu_log_mask(LOG_GUEST_ERROR, "spdm-engine: a command must be in RAM, "
                      "and 0x%" PRIx64 " is not\n", address);
        return;
    }
    cause = execute(s, &command);
    command.status = cause ? SPDM_ENGINE_FAILED : SPDM_ENGINE_DONE;
    if (cause) {
        pstrcpy(command.cause, sizeof(command.cause), cause);
        WITH_QEMU_LOCK_GUARD(&s->lock) {
            s->counters.failures++;
        }
    }
    move(address, &command, sizeof(command), true);
}

static uint64_t read_register(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static MemTxResult write_register(void *opaque, hwaddr offset, uint64_t value,
                                  unsigned size, MemTxAttrs attrs)
{
    /* Only a CPU's access has attributes. DMA is the bus, and has no say. */
    if (offset != SPDM_ENGINE_DOORBELL || !current_cpu || attrs.unspecified) {
        qemu_log_mask(LOG_GUEST_ERROR, "spdm-engine: only a CPU may write, "
                      "and only at 0x%x\n", SPDM_ENGINE_DOORBELL);
        return MEMTX_ACCESS_ERROR;
    }
    /* A reset first stops every CPU, so it waits for this. */
    bql_unlock();
    serve(opaque, value);
    bql_lock();
    return MEMTX_OK;
}

static const MemoryRegionOps register_ops = {
    .read = read_register,
    .write_with_attrs = write_register,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 8, .max_access_size = 8 },
    .impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void get_status(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    SpdmEngine *s = SPDM_ENGINE(obj);
    const EngineCounters *counters = &s->counters;
    g_autoptr(QDict) dict = qdict_new();
    QObject *value = QOBJECT(dict);
    int keys = 0;

    for (int i = 0; i < SPDM_ENGINE_KEYS; i++) {
        keys += !!qatomic_read(&s->keys[i].loaded);
    }
    qdict_put_int(dict, "keys", keys);
    WITH_QEMU_LOCK_GUARD(&s->lock) {
        qdict_put_int(dict, "batches", counters->batches);
        qdict_put_int(dict, "records-sealed", counters->records_sealed);
        qdict_put_int(dict, "records-opened", counters->records_opened);
        qdict_put_int(dict, "bytes-sealed", counters->bytes_sealed);
        qdict_put_int(dict, "bytes-opened", counters->bytes_opened);
        qdict_put_int(dict, "failures", counters->failures);
        qdict_put_int(dict, "cipher-ns", counters->cipher_ns);
        qdict_put_int(dict, "copy-ns", counters->copy_ns);
        qdict_put_int(dict, "wait-ns", counters->wait_ns);
    }
    visit_type_any(v, name, &value, errp);
}

static void spdm_engine_reset(DeviceState *dev)
{
    SpdmEngine *s = SPDM_ENGINE(dev);

    for (int i = 0; i < SPDM_ENGINE_KEYS; i++) {
        QEMU_LOCK_GUARD(&s->keys[i].lock);
        spdm_engine_wipe(&s->keys[i].loaded);
    }
}

static void spdm_engine_realize(PCIDevice *pci, Error **errp)
{
    SpdmEngine *s = SPDM_ENGINE(pci);

    if (s->rate > MAX_RATE || s->latency_us > MAX_LATENCY_US) {
        error_setg(errp, "rate is at most %d MB/s, and latency %d us",
                   MAX_RATE, MAX_LATENCY_US);
        return;
    }
    memory_region_init_io(&s->registers, OBJECT(s), &register_ops, s,
                          TYPE_SPDM_ENGINE, SPDM_ENGINE_BAR_SIZE);
    /* Several CPUs ring at once. */
    s->registers.disable_reentrancy_guard = true;
    pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->registers);
}

static void spdm_engine_init(Object *obj)
{
    SpdmEngine *s = SPDM_ENGINE(obj);

    qemu_mutex_init(&s->lock);
    for (int i = 0; i < SPDM_ENGINE_KEYS; i++) {
        qemu_mutex_init(&s->keys[i].lock);
    }
}

static const VMStateDescription spdm_engine_vmstate = {
    .name = TYPE_SPDM_ENGINE,
    .unmigratable = true,
};

static const Property spdm_engine_properties[] = {
    DEFINE_PROP_UINT32("rate", SpdmEngine, rate, 0),
    DEFINE_PROP_UINT32("latency", SpdmEngine, latency_us, 0),
};

static void spdm_engine_class_init(ObjectClass *class, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(class);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(class);

    pc->realize = spdm_engine_realize;
    pc->vendor_id = SPDM_ENGINE_VENDOR;
    pc->device_id = SPDM_ENGINE_DEVICE;
    pc->class_id = PCI_CLASS_CRYPT_OTHER;
    dc->desc = "Model of a crypto engine for SPDM records";
    dc->hotpluggable = false;
    dc->vmsd = &spdm_engine_vmstate;
    device_class_set_legacy_reset(dc, spdm_engine_reset);
    device_class_set_props(dc, spdm_engine_properties);
    object_class_property_add(class, "status", "any", get_status, NULL, NULL,
                              NULL);
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo spdm_engine_types[] = {
    {
        .name = TYPE_SPDM_ENGINE,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(SpdmEngine),
        .instance_init = spdm_engine_init,
        .class_init = spdm_engine_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_CONVENTIONAL_PCI_DEVICE },
            { },
        },
    },
};

DEFINE_TYPES(spdm_engine_types)
