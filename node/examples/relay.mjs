import relay from 'nemo-relay-node';
import { Sink } from 'spansink';

const sink = new Sink({ outputDirectory: 'traces', type: 'gen_ai' });
relay.registerSubscriber('file', sink.emit);

relay.popScope(relay.pushScope('planner', relay.ScopeType.Agent));

relay.deregisterSubscriber('file');
await sink.shutdown();
console.log(`${sink.stats()[0].delivered} span`);
