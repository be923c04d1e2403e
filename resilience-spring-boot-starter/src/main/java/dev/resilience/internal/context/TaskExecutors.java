package dev.resilience.internal.context;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.support.PrivateField;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ReflectionUtils;

/**
 * Makes the writes of a task count for the retried call that submitted it, even on an executor bean that Boot did not
 * build. This gives the task no deadline, and a task that no retried call submitted is left unchanged. It also
 * knows which executors have a long queue.
 */
public final class TaskExecutors implements DestructionAwareBeanPostProcessor {
    /**
     * Under overload, a task may wait only while fewer tasks than this are queued behind it. That bounds the memory
     * used.
     */
    private static final int MAX_BACKLOG = 10_000;

    private final Set<ThreadPoolTaskExecutor> pools = ConcurrentHashMap.newKeySet();
    private final PrivateField<TaskDecorator> poolDecorator = decoratorField(ThreadPoolTaskExecutor.class);
    private final PrivateField<TaskDecorator> simpleDecorator = decoratorField(SimpleAsyncTaskExecutor.class);

    /** Spring has no getter for the decorator that the application may have set. */
    private static PrivateField<TaskDecorator> decoratorField(Class<?> executor) {
        return PrivateField.optional(
                executor.getName(),
                "taskDecorator",
                TaskDecorator.class,
                "retries see the writes of such an executor's tasks only if it has a ContextPropagatingTaskDecorator");
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor pool && !hasOwnQueue(pool)) {
            decorate(pool, poolDecorator, pool::setTaskDecorator);
        } else if (bean instanceof SimpleAsyncTaskExecutor threads) {
            decorate(threads, simpleDecorator, threads::setTaskDecorator);
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor pool) {
            pools.add(pool);
        }
        return bean;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return bean instanceof ThreadPoolTaskExecutor;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String name) {
        pools.remove(bean);
    }

    /**
     * A queue with a capacity counts as long when it is half full, before it rejects the tasks of more important work.
     */
    public boolean isBacklogged(Thread thread) {
        return pools.stream()
                .anyMatch(pool -> thread.getName().startsWith(pool.getThreadNamePrefix())
                        && pool.getQueueSize() > Math.min(MAX_BACKLOG, pool.getQueueCapacity() / 2));
    }

    /** Such a queue may order tasks by their own type, which a wrapper would hide. */
    private static boolean hasOwnQueue(ThreadPoolTaskExecutor pool) {
        Method create = ReflectionUtils.findMethod(pool.getClass(), "createQueue", int.class);
        return create != null && create.getDeclaringClass() != ThreadPoolTaskExecutor.class;
    }

    private static void decorate(Object executor, PrivateField<TaskDecorator> field, Consumer<TaskDecorator> setter) {
        if (field.exists()) {
            TaskDecorator own = field.read(executor);
            setter.accept(task -> inRetriedCall(own == null ? task : own.decorate(task)));
        }
    }

    private static Runnable inRetriedCall(Runnable task) {
        Call submitter = CurrentCall.get();
        if (submitter == null || submitter.writes() == null) {
            return task;
        }
        Call fork = submitter.forkWithoutDeadline();
        return () -> {
            Call before = CurrentCall.get();
            if (before == null) { // A full pool may run the task on the submitter's thread, which keeps its deadline.
                CurrentCall.set(fork);
            }
            try {
                task.run();
            } finally {
                CurrentCall.set(before);
            }
        };
    }
}
