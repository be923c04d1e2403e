package dev.resilience.internal.context;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ReflectionUtils;

/**
 * Has the writes of a task count for the retried call that submitted it, also on an executor bean that Boot did not
 * build. The task gets no deadline from this, and a task that no retried call submitted is left as it is.
 */
final class TaskExecutors implements BeanPostProcessor {
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor pool && !hasOwnQueue(pool)) {
            decorate(pool, ThreadPoolTaskExecutor.class, pool::setTaskDecorator, name);
        } else if (bean instanceof SimpleAsyncTaskExecutor threads) {
            decorate(threads, SimpleAsyncTaskExecutor.class, threads::setTaskDecorator, name);
        }
        return bean;
    }

    /** Such a queue may order tasks by their own type, which a wrapper would hide. */
    private static boolean hasOwnQueue(ThreadPoolTaskExecutor pool) {
        Method create = ReflectionUtils.findMethod(pool.getClass(), "createQueue", int.class);
        return create != null && create.getDeclaringClass() != ThreadPoolTaskExecutor.class;
    }

    /** Spring has no getter for the decorator that the application may have set. */
    private static void decorate(Object executor, Class<?> owner, Consumer<TaskDecorator> setter, String name) {
        Field field = ReflectionUtils.findField(owner, "taskDecorator");
        if (field == null || !field.trySetAccessible()) {
            LogFactory.getLog(TaskExecutors.class)
                    .warn("This version of Spring does not show the decorator of the executor \"" + name + "\". Retries"
                            + " see its tasks' writes only if it has a ContextPropagatingTaskDecorator.");
            return;
        }
        TaskDecorator own = (TaskDecorator) ReflectionUtils.getField(field, executor);
        setter.accept(task -> inRetriedCall(own == null ? task : own.decorate(task)));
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
