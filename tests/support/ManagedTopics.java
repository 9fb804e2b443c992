import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses what managed brokers refuse: some topic settings, and some topics altogether. */
public class ManagedTopics implements CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        for (String setting : new String[] {"segment.ms", "segment.bytes", "min.insync.replicas"}) {
            if (request.configs().containsKey(setting) && !request.topic().startsWith("__")) {
                throw new PolicyViolationException(setting + " cannot be set");
            }
        }
        if (request.topic().startsWith("forbidden")) {
            throw new PolicyViolationException("no topics of this name");
        }
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
