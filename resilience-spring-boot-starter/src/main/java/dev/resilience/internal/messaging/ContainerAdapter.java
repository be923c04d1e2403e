package dev.resilience.internal.messaging;

import dev.resilience.internal.support.PrivateField;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.SmartLifecycle;

/**
 * Adapts one broker's listener containers and their factories. It runs just before the containers start, when the
 * application has finished configuring them. So it can wrap the application's handlers instead of replacing them.
 */
abstract class ContainerAdapter implements SmartLifecycle, BeanPostProcessor {
    private final ListableBeanFactory beans;
    private final List<Class<?>> types;
    private volatile boolean running;

    ContainerAdapter(ListableBeanFactory beans, List<Class<?>> types) {
        this.beans = beans;
        this.types = types;
    }

    /**
     * Adapts a container, a factory or a registry of containers, unless it is already adapted. It ignores other beans.
     */
    protected abstract void adapt(Object bean);

    @Override
    public final int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public final void start() {
        running = true;
        types.forEach(type -> beans.getBeansOfType(type, false, false).values().forEach(this::adapt));
    }

    @Override
    public final Object postProcessAfterInitialization(Object bean, String name) {
        if (running) {
            adapt(bean);
        }
        return bean;
    }

    @Override
    public final void stop() {
        running = false;
    }

    @Override
    public final boolean isRunning() {
        return running;
    }

    /** Looks up a setting that Spring has no public getter for. Start-up fails without it. */
    static <T> PrivateField<T> field(Class<?> owner, String name, Class<? super T> type) {
        return PrivateField.required(
                owner.getName(), name, type, "a guard's refusal could make a listener lose messages");
    }
}
