package dev.resilience.internal.transaction;

import dev.resilience.internal.support.ArgumentValues;
import jakarta.persistence.EntityManager;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.util.ReflectionUtils;

/** What a call may have done to a JPA persistence context, which sends nothing until it is flushed. */
public final class PersistenceContexts {
    /** Spring raises it on each use of a shared entity manager, and has no getter for it. */
    private static final @Nullable Field USES =
            ReflectionUtils.findField(ResourceHolderSupport.class, "referenceCount", int.class);

    private PersistenceContexts() {}

    public static boolean canCountUses() {
        return USES != null && USES.trySetAccessible();
    }

    static int uses(Object holder) {
        return USES != null && canCountUses() && ReflectionUtils.getField(USES, holder) instanceof Integer count
                ? count
                : 0;
    }

    /** A managed entity is changed through its setters, with no use of the entity manager. */
    static boolean managesAny(Object holder, @Nullable Object[] arguments) {
        EntityManager entities = ((EntityManagerHolder) holder).getEntityManager();
        return ArgumentValues.anyMatch(
                arguments,
                value -> entities.getMetamodel().getEntities().stream()
                                .anyMatch(type -> type.getJavaType().isInstance(value))
                        && entities.contains(value));
    }
}
